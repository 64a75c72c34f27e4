"""One blueprint for each page, with its slow panels and downloads."""
