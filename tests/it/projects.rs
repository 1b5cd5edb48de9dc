//! One project wherever it lies.
