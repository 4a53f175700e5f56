"""The parts of `./run bench robots`. They use only abut's public interface.

catalogue     fetches and loads the models
rollouts      simulates them under random controls
costs         measures time, memory and set-up, for abut and for MuJoCo
agreement     compares their contacts
true_depth    says which is right where they differ, from support functions alone
recording     saves a scene and its poses for `abut_bench replay`
report        prints the tables
"""
