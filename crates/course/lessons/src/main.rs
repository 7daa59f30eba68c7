tickbench::main!(tickbench_lessons::suite);
