//! Jupyter notebooks.
