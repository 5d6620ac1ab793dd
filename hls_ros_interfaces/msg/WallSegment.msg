# A straight piece of wall: its centre line on the floor, in metres in the map's frame.
uint8 WINDOW=0

geometry_msgs/Point start
geometry_msgs/Point end
float64 thickness
uint8 type  # k for the k-th query's kind of wall, or WINDOW for a window that was closed
