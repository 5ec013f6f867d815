"""Detection of ongoing social problems and their terms, following the SocialTERM-Extractor paper."""
