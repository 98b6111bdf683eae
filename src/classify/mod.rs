//! Spectrally hashed logistic regression.
