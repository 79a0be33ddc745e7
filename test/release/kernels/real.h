typedef REAL real;
typedef struct { real by; int add; } Step;
