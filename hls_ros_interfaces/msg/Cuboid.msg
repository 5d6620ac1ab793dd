# A gravity-aligned box around one structure.

string CUBE=cube
string HALF_CUBE=half_cube
string HORIZONTAL=horizontal
string VERTICAL=vertical

# The box's centre and axes: x along its length, z up.
geometry_msgs/Pose pose

# Length, width and height in metres; the length is never below the width.
geometry_msgs/Vector3 size

# The nearest of the four shapes above.
string shape

# From 0 to 1: how well the box agrees with the depth it was fitted to.
float32 confidence

# The same for one structure from message to message, and never used again for another. From 1.
uint32 id
