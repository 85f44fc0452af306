//! The rootbound component.
