//! The state machine that turns poses, transforms and clouds into labeled clouds.
