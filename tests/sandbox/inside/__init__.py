"""Code that runs inside the services' own virtual environment: fake hardware and the gateway."""
