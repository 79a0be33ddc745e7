// Lets any kernel be launched in parts. A part's offset is none of work-items: it is the first of its groups, and then
// the number of groups in all the parts. A whole launch has neither.

INLINE size_t whole_group_id(uint axis) { return get_group_id(axis) + (axis == 0 ? get_global_offset(0) : 0); }
INLINE size_t whole_num_groups(uint axis) { return axis == 0 && get_global_offset(1) ? get_global_offset(1) : get_num_groups(axis); }

#define get_group_id(axis) whole_group_id(axis)
#define get_num_groups(axis) whole_num_groups(axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))
