add_languages('cuda', native: false)
