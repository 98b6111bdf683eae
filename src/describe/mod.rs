//! Up-aligned spin images and the cues beside them.
