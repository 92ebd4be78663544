"""Fitting bones and implants to calibrated X-ray frames."""
