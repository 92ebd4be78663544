"""What the modules' panels share. These files need desktop Slicer's `qt`."""
