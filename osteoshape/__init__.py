"""OsteoShape: from CT and X-rays to the motion of bones."""

__version__ = "0.1.0"
