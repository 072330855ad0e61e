//! The graded tests. `cargo test task2_1` runs those of task 2.1.

mod support;

mod task0_1;
mod task0_2;
mod task0_3;
mod task0_4;
mod task0_5;
mod task1_1;
mod task1_2;
mod task1_3;
mod task1_4;
mod task1_5;
mod task1_6;
mod task2_1;
mod task2_2;
mod task2_3;
mod task2_4;
mod task2_5;
mod task2_6;
mod task2_7;
mod task3_1;
mod task3_2;
mod task4_1;
mod task4_2;
mod task4_3;
mod task4_4;
mod task4_5;
mod task4_6;
mod task4_7;
mod task5_1;
mod task5_2;
mod task5_3;
mod task5_4;
mod task5_5;
mod task5_6;
