//! Procedural scenes and a lidar that ray-casts them.
