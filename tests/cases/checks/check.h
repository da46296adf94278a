// Each work-item leaves 1 in `out`, or the line of its last check that failed.
#define SLOT out[get_global_linear_id()]
#define START SLOT = 1
#define CHECK(holds) (SLOT = (holds) ? SLOT : __LINE__)
