"""Lectures as lists of links: their file, keeping and editing them, and PowerPoint."""
