"""`evalfolio import`: copying results of any format into a store."""
