"""The firmware as plain Python inside the simulator: slow, but visible to a debugger."""


def tick_uncompiled(world, board):
    now_us = world.boards[board].now_us
    if board:
        world.nodes[board - 1].tick(now_us)
        return
    if world.polls:
        world.head.poll()
    world.head.tick(now_us)
