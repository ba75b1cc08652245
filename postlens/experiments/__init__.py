"""The papers' tables and claims, reproduced."""
