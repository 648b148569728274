$(BUILD)/programs/enet_game: PROGRAM_LIBRARIES = -lenet
