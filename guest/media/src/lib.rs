//! Images and PDF without I/O: checking, scaling, text extraction, rendering.
