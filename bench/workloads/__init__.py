"""What is measured. Each workload yields the rows of the report."""
