"""From depth to orientations, regions, their graph and cuboids."""
