"""An example workspace, and the scripted model that plays its agents."""
