# spinlabel's parameters at their defaults. The node and `spinlabel --config` both read this file.
/**:
  ros__parameters:
    # A built-in model's name, or the path of a model file.
    model: default
    # Threads that label a scan.
    threads: 1

    # A PointCloud2 in any layout.
    cloud_topic: velodyne_points
    # Odometry, PoseStamped, PoseWithCovarianceStamped, Imu or QuaternionStamped; "" for none.
    pose_topic: ins/pose
    # A gravity-aligned tf frame, such as odom. While no pose arrives on pose_topic, tf gives it.
    fixed_frame: ""
    # The frame whose pose is sent. "" takes it from the message, or else base_link.
    ins_frame: ""
    # enu, ned, or auto: ned where a frame's name ends in _ned or the scans turn that way.
    pose_convention: auto
    # Seconds that a scan waits for a late pose.
    pose_wait: 0.2
    # Roughly where up is in the cloud's frame, if tf has no mount. Upside down: [0.0, 0.0, -1.0].
    lidar_up: [0.0, 0.0, 1.0]

    # Undo the lidar's motion during a scan. Switch it off if the driver does so already.
    deskew: true
    # Derive point times from the firing order where the cloud has none, as with an HDL-64E.
    firing_order_times: false
    # Seconds per revolution, for firing_order_times.
    scan_period: 0.1
    # For firing_order_times: the stamp is the first firing's, as RoboSense's is, not the last's.
    stamped_at_start: false

    # Scans in ~/registered.
    window: 5
    # Earlier scans that improve the labels.
    history: 0
    # Refine the motion between scans for ~/registered and history, and give it where no INS does.
    scan_matching: true

    # Add the field `instance`: the id of each point's tracked object, or 0.
    instances: false
    # A point whose confidence is lower is unlabeled, and so an obstacle.
    min_confidence: 0.0
    # One corner of a box around the robot's own body, in meters in the cloud's frame.
    body_min: [0.0, 0.0, 0.0]
    # The opposite corner. Points inside are unlabeled, and neither ground nor obstacles.
    body_max: [0.0, 0.0, 0.0]

    # The side of ~/grid, in meters.
    grid_size: 40.0
    # The side of one of its cells.
    grid_resolution: 0.1
    # Meters. What is higher above the ground blocks nothing.
    robot_height: 2.0
    # Meters. A higher step, up or down, is blocked.
    max_step: 0.1
    # Degrees. A steeper slope is blocked.
    max_slope: 25.0
