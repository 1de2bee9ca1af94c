"""The dashboard in Chromium. As a package, these tests share one browser, which closes after the last of them."""
