"""Given a few seconds of everyone's past, where will each agent go?"""
