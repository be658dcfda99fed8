"""Tables and figures fit for a paper, and the page that gathers them."""
