<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS for large clouds. Its stock shared-memory segment of 512 KB holds a fifth of one HDL-64E
  scan, so best-effort clouds are lost and reliable ones are sent again. The segment belongs to the
  sender: the lidar's driver needs this profile as much as spinlabel does.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_clouds" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
