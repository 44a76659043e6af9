"""The Streamlit pages. They use the HTTP API and nothing else."""
