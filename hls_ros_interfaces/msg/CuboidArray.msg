# With odometry, every structure remembered, in the odometry frame. Without it, the structures in
# one image, in its optical frame. The stamp is that of the newest image that went into them.
std_msgs/Header header

# Most important first. Empty when there is no structure.
Cuboid[] cuboids
