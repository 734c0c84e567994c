"""Names by which a folder is known to hold something other than results."""

SITE_MANIFEST = ".evalfolio-site.json"
"""Lists the files of a built site."""
REVIEWS_FOLDER = "reviews"
