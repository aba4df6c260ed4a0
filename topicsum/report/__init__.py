"""Shows where a summary came from: as a page, as Markdown, and in a form on this machine."""
