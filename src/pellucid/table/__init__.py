"""Files to a DataFrame, and a DataFrame to typed columns."""
