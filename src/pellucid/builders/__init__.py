"""The methods: typed columns in, a Network out."""
