"""The web app: a module or folder for each tab, the server, and deploying it as a Space."""
