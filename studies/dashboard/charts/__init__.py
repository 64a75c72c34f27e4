"""The Plotly figures, as JSON."""
