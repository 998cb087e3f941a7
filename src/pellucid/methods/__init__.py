"""A folder for each method, with its estimator beside what builds its network."""
