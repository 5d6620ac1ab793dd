# The structures in one image, with that image's stamp and optical frame.
std_msgs/Header header

# Most important first. Empty when the image shows no structure.
Cuboid[] cuboids
