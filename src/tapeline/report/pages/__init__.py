"""The report's pages, a module each. Every figure on a page is read from the warehouse."""
