//! Reading and writing recordings without ROS.
