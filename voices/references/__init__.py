"""Getting a speaker's recording safely: from bytes, a folder or a URL, to clean samples and words."""
