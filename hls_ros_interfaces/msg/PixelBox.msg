# A box in a floor plan's pixels, counted from the top left corner of the upright plan.
# A negative width or height runs left or up from (x, y). It may reach over the plan's edge.
int32 x
int32 y
int32 width
int32 height
