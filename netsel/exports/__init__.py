"""The public names of the other packages, as lazy_loader reaches only modules inside netsel."""
