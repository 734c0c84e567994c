"""A suite's variants side by side: the Compare page."""
