//! The file-system tools and their dialects.
