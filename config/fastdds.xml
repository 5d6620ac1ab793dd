<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is smaller than one image, so most are lost. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>images</transport_id>
        <type>SHM</type>
        <segment_size>16777216</segment_size>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="hls_ros" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>images</transport_id>
        </userTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
